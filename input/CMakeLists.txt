blau_layer(input USES host)
