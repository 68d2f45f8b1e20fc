"""The agents that slowwave runs beside."""
