"""Faults that real use once found, put back from outside, to show that the town can fail."""

SHARED_CACHE_KEY = "shared-cache-key"
SKIPPED_RENEWAL = "skipped-renewal"
DOUBLE_RECEIPT = "double-receipt"
SABOTAGES = (SHARED_CACHE_KEY, SKIPPED_RENEWAL, DOUBLE_RECEIPT)

# FreeRADIUS reads this key as literal text, so every address has the same entry.
_CACHE = """modules {
	cache secret {
		key = &Tmp-String-0
		ttl = 60
		update {
			&control:FreeRADIUS-Client-Secret := &control:FreeRADIUS-Client-Secret
		}
	}"""
_USE_CACHE = """\t\tif (&control:FreeRADIUS-Client-Secret != "") {
\t\t\tsecret
\t\t}
"""
_AFTER_LOOK_UP = "\t\tsenders\n\n"


def with_shared_cache_key(configuration: str) -> str:
    assert configuration.count(_AFTER_LOOK_UP) == 1
    with_module = configuration.replace("modules {", _CACHE, 1)
    return with_module.replace(_AFTER_LOOK_UP, _AFTER_LOOK_UP + _USE_CACHE)
