# Sourced after databases.sh: OpenSearch and an embeddings endpoint on loopback, for as long as the script runs.
# shellcheck shell=bash disable=SC2154 # `tools` and `databases` are set by the other scripts.

install_opensearch() {
  conda_package opensearch libexec/opensearch/bin/opensearch opensearch=3.5
}

# opensearch_node FOLDER HEAP SETTING...: starts a node that keeps all of its files in FOLDER, and writes
# its process id to FOLDER.pid. It does not wait for the node.
opensearch_node() {
  local folder=$1 heap=$2
  shift 2
  # OpenSearch refuses to run as root, and another user may not be able to reach the checkout.
  mkdir -p "$folder/tmp" "$folder/plugins"
  cp -R "$tools/opensearch/libexec/opensearch/." "$folder"
  cp -RL "$tools/opensearch/lib/jvm" "$folder/jdk"
  printf '%s\n' "network.host: 127.0.0.1" "cluster.routing.allocation.disk.threshold_enabled: false" \
    "$@" >"$folder/config/opensearch.yml"
  touch "$folder.pid"
  [ "$(id -u)" != 0 ] || chown -R nobody "$folder" "$folder.pid"
  # shellcheck disable=SC2016 # The inner shell expands these.
  unprivileged env OPENSEARCH_JAVA_HOME="$folder/jdk" OPENSEARCH_TMPDIR="$folder/tmp" \
    OPENSEARCH_JAVA_OPTS="-Xms$heap -Xmx$heap" LD_LIBRARY_PATH="$tools/opensearch/lib" \
    sh -c 'echo $$ >"$0.pid" && exec "$0/bin/opensearch"' "$folder" >"$folder.log" 2>&1 &
  disown
}

# Sets RESOURCERY_TEST_OPENSEARCH_PORT. The node has no security plugin and no k-NN plugin.
start_opensearch() {
  install_opensearch || return
  RESOURCERY_TEST_OPENSEARCH_PORT=$(free_port)
  export RESOURCERY_TEST_OPENSEARCH_PORT
  opensearch_node "$databases/opensearch" 1g "discovery.type: single-node" \
    "http.port: $RESOURCERY_TEST_OPENSEARCH_PORT" "transport.port: $(free_port)"
  wait_until is_healthy || wait_until is_healthy
}

is_healthy() {
  curl --silent --fail --noproxy '*' --output /dev/null \
    "http://127.0.0.1:$RESOURCERY_TEST_OPENSEARCH_PORT/_cluster/health?wait_for_status=yellow"
}

# Sets RESOURCERY_TEST_EMBEDDINGS_PORT. The first start downloads the model, of 23 MB, from Hugging Face.
start_embeddings() {
  python_env embeddings "$root/scripts/embeddings-requirements.txt" || return
  RESOURCERY_TEST_EMBEDDINGS_PORT=$(free_port)
  export RESOURCERY_TEST_EMBEDDINGS_PORT
  HF_HOME=$tools/models "$tools/embeddings/bin/python" "$root/scripts/embeddings.py" \
    "$RESOURCERY_TEST_EMBEDDINGS_PORT" >"$databases/embeddings.log" 2>&1 &
  echo $! >"$databases/embeddings.pid"
  disown
  wait_until can_embed || wait_until can_embed
}

can_embed() {
  curl --silent --fail --noproxy '*' --output /dev/null --data '{"input": ["tea"]}' \
    "http://127.0.0.1:$RESOURCERY_TEST_EMBEDDINGS_PORT/v1/embeddings"
}
