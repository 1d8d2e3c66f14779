Title: Crates
turns:
  - {user: "Where is crate 7?", assistant: In bay nine.}
