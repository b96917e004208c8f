blau_layer(configuration USES host)
