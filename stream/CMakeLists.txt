blau_layer(stream LIBRARIES fmt::fmt Threads::Threads Boost::headers)
