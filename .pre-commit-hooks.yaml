- id: mcpvet
  name: mcpvet
  description: Check the repository's MCP configurations, hooks, settings and skills. Nothing is started or contacted.
  language: golang
  entry: mcpvet -config . -config-only
  pass_filenames: false
  always_run: true # a hook or a skill can name any script in the repository
