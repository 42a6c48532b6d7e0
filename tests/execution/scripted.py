from mapro_core.data.rows import make_row
from mapro_core.models.calls import Reply
from mapro_core.pipeline.formats.read import parse_pipeline

ROWS = [make_row({"text": "a fine film"}, "positive"), make_row({"text": "a dull film"}, "negative")]


class ScriptedClient:
    def __init__(self, script):
        self.script = script
        self.requests = []

    def ask(self, request):
        self.requests.append(request)
        reply = self.script(request)
        return reply if isinstance(reply, Reply) else Reply(reply)


def pipeline_of(text):
    return parse_pipeline({"pipeline.yaml": text}).pipeline
