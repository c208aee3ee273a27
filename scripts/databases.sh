# Sourced by the other scripts: PostgreSQL and MariaDB on loopback, for as long as the script runs.
# shellcheck shell=bash

# Sets RESOURCERY_TEST_POSTGRES_PORT, RESOURCERY_TEST_MYSQL_PORT, and RESOURCERY_TEST_DATABASES, the
# folder with their data, logs and certificates. Both have the superuser `admin`, password `admin`.
start_databases() {
  compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || system_packages "initdb psql" postgresql
  for folder in /usr/lib/postgresql/*/bin; do PATH=$PATH:$folder; done
  system_packages "mariadbd mariadb-install-db mariadb openssl" mariadb-server-core mariadb-client-core openssl
  databases=$(mktemp -d "${TMPDIR:-/tmp}/resourcery-databases.XXXXXX")
  trap stop_databases EXIT
  read -r RESOURCERY_TEST_POSTGRES_PORT RESOURCERY_TEST_MYSQL_PORT < <(python3 -c '
import socket
held = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
print(*(one.getsockname()[1] for one in held))')
  export RESOURCERY_TEST_POSTGRES_PORT RESOURCERY_TEST_MYSQL_PORT RESOURCERY_TEST_DATABASES=$databases
  make_certificates
  [ "$(id -u)" != 0 ] || chown -R nobody "$databases"
  if ! { start_postgres && start_mariadb; } >"$databases/start.log" 2>&1; then
    tail -n 20 "$databases"/*.log >&2
    return 1
  fi
}

stop_databases() {
  unprivileged pg_ctl stop --silent --mode immediate --pgdata "$databases/postgres" || true
  [ ! -f "$databases/mariadb.pid" ] || kill -KILL "$(cat "$databases/mariadb.pid")" || true
  rm -rf "$databases"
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
  echo admin >"$databases/password"
  unprivileged initdb --no-sync --encoding UTF8 --locale C --auth scram-sha-256 \
    --username admin --pwfile "$databases/password" "$databases/postgres" &&
    unprivileged pg_ctl start --wait --pgdata "$databases/postgres" --log "$databases/postgres.log" \
      --options "-p $RESOURCERY_TEST_POSTGRES_PORT -h 127.0.0.1 -k $databases -c fsync=off \
        -c ssl=on -c ssl_cert_file=$databases/server.pem -c ssl_key_file=$databases/server.key"
}

start_mariadb() {
  local common=(--no-defaults --datadir="$databases/mariadb" --skip-name-resolve)
  echo "GRANT ALL ON *.* TO admin IDENTIFIED BY 'admin' WITH GRANT OPTION;" >"$databases/init.sql"
  unprivileged mariadb-install-db "${common[@]}" --skip-test-db || return
  unprivileged mariadbd "${common[@]}" --init-file="$databases/init.sql" \
    --bind-address=127.0.0.1 --port="$RESOURCERY_TEST_MYSQL_PORT" --socket="$databases/mariadb.sock" \
    --pid-file="$databases/mariadb.pid" --character-set-server=utf8mb4 \
    --innodb-flush-log-at-trx-commit=0 --ssl-cert="$databases/server.pem" \
    --ssl-key="$databases/server.key" >"$databases/mariadb.log" 2>&1 &
  disown
  for _ in {1..600}; do
    mariadb --no-defaults --host 127.0.0.1 --port "$RESOURCERY_TEST_MYSQL_PORT" \
      --user admin --password=admin --execute '' && return
    sleep 0.1
  done
  return 1
}
