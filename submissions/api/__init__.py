"""/v1: submissions and credits, in camelCase, with string ids and an error shape of its own."""
