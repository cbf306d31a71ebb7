repo:
  namespace: sonde
  api: v2.0
