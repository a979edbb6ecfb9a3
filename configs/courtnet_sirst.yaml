base: courtnet_compact.yaml
data:
  root: ${JAXIR_DATA}/sirst
