"""Paddle's ops in a static graph whose batch extent is unknown."""

from optest.backends.paddle_graph_backend._backend import GraphBackend as _GraphBackend

__all__ = ["backend"]

backend = _GraphBackend("paddle-graph")
