blau_layer(device USES stream)
