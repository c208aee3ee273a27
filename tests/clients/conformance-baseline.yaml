# These checks cannot run: each calls a diagnostic tool that a server must be written to have
# (one that needs a client capability, asks the user something, logs, or changes the prompts), and
# ours is a config file.
server:
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  - server-stateless:sep-2575-http-server-no-independent-requests-on-stream
  - server-stateless:sep-2575-server-no-log-without-loglevel
  - server-stateless:sep-2575-server-sends-prompts-list-changed-on-subscription
