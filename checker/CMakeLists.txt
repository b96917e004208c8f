blau_layer(checker USES host)
