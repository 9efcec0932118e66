"""Rules that stand in for a model. Like a model, they know nothing but the request."""

from .catalogue import catalogue_script
from .mail import mail_script
from .research import research_script

__all__ = ["catalogue_script", "mail_script", "research_script"]
