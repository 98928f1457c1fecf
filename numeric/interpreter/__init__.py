"""The frozen interpreter: planning, certified bounds and execution."""
