"""Path handling, body limits, problem documents and OpenAPI."""
