"""Tools, invented data and scripted models for the three scenarios. It uses public names only."""

from .catalogue import Catalogue
from .mail import Mailbox
from .models import ModelSetupError, Outage, chat_model
from .research import Research
from .scenarios import Demo, ResilientDemo, email_demo, resilient_demo, selector_demo
from .scripts import catalogue_script, mail_script, research_script
from .trace import Trace

__all__ = [
    "Catalogue",
    "Demo",
    "Mailbox",
    "ModelSetupError",
    "Outage",
    "Research",
    "ResilientDemo",
    "Trace",
    "catalogue_script",
    "chat_model",
    "email_demo",
    "mail_script",
    "research_script",
    "resilient_demo",
    "selector_demo",
]
