"""A small real model that runs on this computer, with no key and no other program."""
