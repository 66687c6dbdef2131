"""Serves the configurations beside this file. `nemoguardrails server` does the same, but on every interface."""

import sys
from pathlib import Path

import uvicorn
from nemoguardrails.server import api

api.app.rails_config_path = str(Path(__file__).parent)
uvicorn.run(api.app, host="127.0.0.1", port=int(sys.argv[1]))
