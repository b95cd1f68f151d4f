"""REST: a module for each resource. Views check shape, call one service and write its answer."""
