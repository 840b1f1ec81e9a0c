"""The slow tier. The `supervisor` sends `messages` to a `worker` process, which runs `tasks`."""
