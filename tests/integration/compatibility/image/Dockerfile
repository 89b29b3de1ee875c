# The lane's image, as its author would write it for runc: root, a WORKDIR, and root's own tools.
FROM localhost/runtier-debian:test
ENV PATH=/root/.local/bin:/opt/node_modules/.bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin
ADD npm.tar /opt
COPY image /opt/lane
RUN /opt/lane/setup
WORKDIR /workspace
