# Services, each started the way its popular image starts it: run_NAME is the entrypoint, and
# check_NAME a client that "docker exec" runs beside it.

PG_BIN=/usr/lib/postgresql/17/bin

connects() { : <>"/dev/tcp/127.0.0.1/$1"; }

# serves_page PORT
serves_page() {
	soon connects "$1"
	same "$(curl --silent --show-error "http://127.0.0.1:$1/")" served
}

# left_root PROGRAM: one of its processes is not root's.
left_root() { ps -C "$1" -o uid= | awk '$1 { found = 1 } END { exit !found }'; }

# step_down USER ROW FOLDER...: as root, gives USER the folders and starts ROW again as USER. Like
# the entrypoints of the database images, it does nothing if it was started as another user.
step_down() {
	((EUID == 0)) || return 0
	chown -R "$1:" "${@:3}"
	exec gosu "$1" workload "$2"
}

# The master stays root, gives its temporary folders to the workers' user, and starts them as it.
run_nginx() { exec nginx -g 'daemon off;'; }
check_nginx() { serves_page 80 && left_root nginx; }

run_apache() { exec apache2ctl -D FOREGROUND; }
check_apache() { serves_page 80 && left_root apache2; }

# The program has cap_net_bind_service=+ep.
run_caddy() {
	XDG_CONFIG_HOME=/config XDG_DATA_HOME=/data exec caddy run --config /etc/caddy/Caddyfile
}
check_caddy() { serves_page 80; }

run_redis() {
	step_down redis redis /data
	exec redis-server --dir /data
}
check_redis() {
	soon connects 6379
	same "$(redis-cli set a 42) $(redis-cli save) $(redis-cli get a)" "OK OK 42"
	left_root redis-server
}

run_postgres() {
	export PGDATA=/var/lib/postgresql/data
	step_down postgres postgres $PGDATA /run/postgresql
	$PG_BIN/initdb --no-sync --auth trust --username postgres
	exec $PG_BIN/postgres
}
check_postgres() {
	soon pg_isready
	same "$(psql -qAt -U postgres -c 'create table if not exists t as select 42 n' -c checkpoint \
		-c 'select n from t')" 42
}

run_mariadb() {
	step_down mysql mariadb /var/lib/mysql /run/mysqld
	mariadb-install-db --auth-root-authentication-method=normal --skip-test-db --skip-name-resolve
	exec mariadbd --skip-name-resolve
}
check_mariadb() {
	soon connects 3306
	same "$(mariadb -N -u root -e 'create database if not exists d;
		create or replace table d.t as select 42 n; select n from d.t')" 42
	left_root mariadbd
}

# The image's USER is memcache.
run_memcached() { exec memcached; }
check_memcached() {
	soon connects 11211
	exec 3<>/dev/tcp/127.0.0.1/11211
	printf '%s\r\n' 'set a 0 0 2' 42 'get a' quit >&3
	same "$(tr -d '\r' <&3 | xargs)" "STORED VALUE a 0 2 42 END"
}

# The entrypoint changes the owner, and the broker drops root by itself. It saves after each message.
run_mosquitto() {
	((EUID)) || chown -R mosquitto: /mosquitto
	exec mosquitto -c /etc/mosquitto/mosquitto.conf
}
check_mosquitto() {
	soon connects 1883
	mosquitto_pub -h 127.0.0.1 --retain -t a -m 42
	same "$(mosquitto_sub -h 127.0.0.1 -t a -C 1 -W 10)" 42
	PATIENCE=5 soon test -s /mosquitto/mosquitto.db
	left_root mosquitto
}

run_supervisord() { exec supervisord --nodaemon -c /etc/supervisor/supervisord.conf; }
check_supervisord() { serves_page 8000 && soon supervisorctl status web; }

run_sshd() { exec /usr/sbin/sshd -D -e; }
check_sshd() {
	soon connects 22
	same "$(ssh -i /opt/login-key -o BatchMode=yes -o StrictHostKeyChecking=no dev@127.0.0.1 whoami)" dev
}
