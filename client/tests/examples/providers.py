READS = {
    "providers.get": (1,),
    "providers.list": (),
    "provider_callbacks.list": (),
    "checkouts.get": (1,),
    "checkouts.list": (),
}

WRITES = {
    "providers.create": ("mpesa",),
    "providers.update": (1,),
    "providers.replace_secret": (1,),
    "providers.test": (1,),
    "providers.register": (1,),
    "provider_callbacks.retry": (1,),
    "provider_callbacks.dismiss": (1,),
}

KEYED = {"checkouts.create": ("500.00",), "checkouts.assign": (1, 2)}
