# Another name for courtnet_sirst.
base: courtnet_sirst.yaml
