# Three services on two networks: only app shares one with each of the others.
x-service: &service
  image: ${WORKLOADS}
  runtime: runtier-service
  init: true
  dns: ${RESOLVER}
  volumes: ["${PROOF}:/opt/proof:ro"]

services:
  web:
    <<: *service
    command: workload nginx
    networks: [front]
    ports: ["127.0.0.1:8080:80"]
    healthcheck: {test: curl http://127.0.0.1/, interval: 1s, retries: 100}
  app:
    <<: *service
    command: sleep infinity
    networks: [front, back]
  db:
    <<: *service
    command: /opt/proof/database
    networks: [back]
    healthcheck: {test: pg_isready --host 127.0.0.1, interval: 1s, retries: 100}

networks:
  front: {ipam: {config: [{subnet: 192.0.2.224/28}]}}
  back: {ipam: {config: [{subnet: 192.0.2.240/28}]}}
