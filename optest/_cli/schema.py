"""`optest schema`."""

import json


def command() -> None:
    """Print the JSON Schema of a spec, for editors."""
    from optest._tools.authoring.schema import spec_schema

    print(json.dumps(spec_schema(), indent=2))
