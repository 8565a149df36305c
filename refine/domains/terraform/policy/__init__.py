"""The last stage: OPA judges the plan by the task's policy."""
