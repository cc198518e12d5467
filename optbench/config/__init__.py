"""From YAML to a validated experiment."""
