"""An address on this machine that speaks both model APIs, so that code on any SDK passes through the gate."""
