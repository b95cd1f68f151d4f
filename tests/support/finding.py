from importlib import import_module
from pathlib import Path

TESTS = Path(__file__).parents[1]


def import_test_modules(pattern):
    """Those in the apps' test folders whose file names match, in the order of those names."""
    paths = [path for path in TESTS.rglob(pattern) if path.parent.name != "support"]
    return [
        import_module(".".join(path.relative_to(TESTS.parent).with_suffix("").parts))
        for path in sorted(paths, key=lambda path: (path.name, path))
    ]
