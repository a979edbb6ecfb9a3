# The compact CourtNet on SIRST train, keeping the best weights on val.
#   python train.py --config configs/courtnet_sirst.yaml data.root=DIR
# Under 5 minutes on 2 CPU cores, for F1 0.76 on val and on test.
base: courtnet_compact.yaml
data:
  root: ${JAXIR_DATA}/sirst
