sites:
  acme:
    overlays:
    - acme
  blue:
    overlays:
    - blue
