# Sourced by the other scripts: database servers on loopback, for as long as the script runs.
# shellcheck shell=bash disable=SC2154 # `tools` is set by tools.sh.

# Starts PostgreSQL and MariaDB. Sets RESOURCERY_TEST_POSTGRES_PORT, RESOURCERY_TEST_MYSQL_PORT, and
# RESOURCERY_TEST_DATABASES, the folder with their data, logs and certificates. Every server has the
# superuser `admin`, password `admin`.
start_databases() {
  compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || system_packages "initdb psql" postgresql
  for folder in /usr/lib/postgresql/*/bin; do PATH=$PATH:$folder; done
  system_packages "mariadbd mariadb-install-db mariadb openssl" mariadb-server-core mariadb-client-core openssl
  databases=$(mktemp -d "${TMPDIR:-/tmp}/resourcery-databases.XXXXXX")
  trap stop_databases EXIT
  export RESOURCERY_TEST_DATABASES=$databases
  mkdir "$databases/plugins"
  make_certificates
  start_servers postgres mariadb
}

# After start_databases: PgBouncer before PostgreSQL, MySQL 5.7, and MariaDB's ed25519 plugin. Sets
# RESOURCERY_TEST_PGBOUNCER_PORT and RESOURCERY_TEST_MYSQL57_PORT.
start_database_variants() {
  system_packages pgbouncer pgbouncer
  install_ed25519
  conda_package mysql57 bin/mysqld mysql=5.7
  start_servers pgbouncer mysql57
}

start_servers() {
  [ "$(id -u)" != 0 ] || chown -R nobody "$databases"
  for server; do
    "start_$server" >>"$databases/start.log" 2>&1 && continue
    tail -n 20 "$databases"/*.log >&2
    return 1
  done
}

stop_databases() {
  unprivileged pg_ctl stop --silent --mode immediate --pgdata "$databases/postgres" || true
  for file in "$databases"/*.pid; do
    [ ! -f "$file" ] || kill -KILL "$(cat "$file")" || true
  done
  rm -rf "$databases"
}

free_port() {
  python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# wait_until COMMAND...: for up to a minute.
wait_until() {
  for _ in {1..600}; do
    "$@" && return
    sleep 0.1
  done
  return 1
}

# PostgreSQL refuses to run as root.
unprivileged() {
  if [ "$(id -u)" = 0 ]; then (cd / && runuser -u nobody -- "$@"); else "$@"; fi
}

# The servers' certificate names only `localhost`, and is signed by ca.pem but not by other-ca.pem.
make_certificates() (
  cd "$databases" || exit
  request() { openssl req -x509 -newkey rsa:2048 -nodes -days 2 "$@" 2>/dev/null; }
  request -subj /CN=ca -keyout ca.key -out ca.pem
  request -subj /CN=other-ca -keyout other-ca.key -out other-ca.pem
  request -subj /CN=localhost -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \
    -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE
  chmod 600 ./*.key
)

start_postgres() {
  RESOURCERY_TEST_POSTGRES_PORT=$(free_port)
  export RESOURCERY_TEST_POSTGRES_PORT
  echo admin >"$databases/password"
  unprivileged initdb --no-sync --encoding UTF8 --locale C --auth scram-sha-256 \
    --username admin --pwfile "$databases/password" "$databases/postgres" &&
    unprivileged pg_ctl start --wait --pgdata "$databases/postgres" --log "$databases/postgres.log" \
      --options "-p $RESOURCERY_TEST_POSTGRES_PORT -h 127.0.0.1 -k $databases -c fsync=off \
        -c ssl=on -c ssl_cert_file=$databases/server.pem -c ssl_key_file=$databases/server.key"
}

start_mariadb() {
  RESOURCERY_TEST_MYSQL_PORT=$(free_port)
  export RESOURCERY_TEST_MYSQL_PORT
  local common=(--no-defaults --datadir="$databases/mariadb" --skip-name-resolve)
  echo "GRANT ALL ON *.* TO admin IDENTIFIED BY 'admin' WITH GRANT OPTION;" >"$databases/init.sql"
  unprivileged mariadb-install-db "${common[@]}" --skip-test-db || return
  unprivileged mariadbd "${common[@]}" --init-file="$databases/init.sql" \
    --bind-address=127.0.0.1 --port="$RESOURCERY_TEST_MYSQL_PORT" --socket="$databases/mariadb.sock" \
    --pid-file="$databases/mariadb.pid" --character-set-server=utf8mb4 --plugin-dir="$databases/plugins" \
    --innodb-flush-log-at-trx-commit=0 --ssl-cert="$databases/server.pem" \
    --ssl-key="$databases/server.key" >"$databases/mariadb.log" 2>&1 &
  disown
  wait_until accepts_admin "$RESOURCERY_TEST_MYSQL_PORT"
}

accepts_admin() {
  mariadb --no-defaults --host 127.0.0.1 --port "$1" --user admin --password=admin --execute ''
}

# In transaction mode, and taking turns among its sessions, so that no client can count on one.
start_pgbouncer() {
  RESOURCERY_TEST_PGBOUNCER_PORT=$(free_port)
  export RESOURCERY_TEST_PGBOUNCER_PORT
  echo '"admin" "admin"' >"$databases/pgbouncer.users"
  cat >"$databases/pgbouncer.ini" <<END
[databases]
* = host=127.0.0.1 port=$RESOURCERY_TEST_POSTGRES_PORT auth_user=admin
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $RESOURCERY_TEST_PGBOUNCER_PORT
unix_socket_dir =
pidfile = $databases/pgbouncer.pid
auth_type = scram-sha-256
auth_file = $databases/pgbouncer.users
pool_mode = transaction
server_round_robin = 1
default_pool_size = 3
server_idle_timeout = 10
client_tls_sslmode = allow
client_tls_cert_file = $databases/server.pem
client_tls_key_file = $databases/server.key
END
  unprivileged pgbouncer "$databases/pgbouncer.ini" >"$databases/pgbouncer.log" 2>&1 &
  disown
  wait_until pg_isready --host 127.0.0.1 --port "$RESOURCERY_TEST_PGBOUNCER_PORT" --username admin --dbname postgres
}

# Debian has the plugin in the package that also sets up a system service, so that is only unpacked.
install_ed25519() {
  local plugin=usr/lib/mysql/plugin/auth_ed25519.so
  local unpacked=$tools/mariadb-server
  if [ -f "/$plugin" ]; then
    unpacked=
  elif [ ! -f "$unpacked/$plugin" ]; then
    (cd "$databases" && apt-get --quiet download mariadb-server)
    dpkg --extract "$databases"/mariadb-server_*.deb "$unpacked"
  fi
  cp "$unpacked/$plugin" "$databases/plugins"
}

# It runs as this user, since another may not be able to reach the checkout.
start_mysql57() {
  RESOURCERY_TEST_MYSQL57_PORT=$(free_port)
  export RESOURCERY_TEST_MYSQL57_PORT
  local server=("$tools/mysql57/bin/mysqld" --no-defaults --user="$(id -un)" --datadir="$databases/mysql57")
  "${server[@]}" --initialize-insecure || return
  "${server[@]}" --init-file="$databases/init.sql" --skip-name-resolve --character-set-server=utf8mb4 \
    --bind-address=127.0.0.1 --port="$RESOURCERY_TEST_MYSQL57_PORT" --socket="$databases/mysql57.sock" \
    --pid-file="$databases/mysql57.pid" --innodb-flush-log-at-trx-commit=0 \
    --ssl-cert="$databases/server.pem" --ssl-key="$databases/server.key" >"$databases/mysql57.log" 2>&1 &
  disown
  wait_until accepts_admin "$RESOURCERY_TEST_MYSQL57_PORT"
}
