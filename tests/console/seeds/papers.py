from tests.support.scenes import OWNER


def seed(stage):
    stage.post("manager_unlock", {}, roles=OWNER)
