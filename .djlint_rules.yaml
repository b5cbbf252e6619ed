- rule:
    name: H900
    message: Line is longer than 120 characters.
    flags: re.MULTILINE
    patterns:
      - ^.{121,}$
