about: A renderer on renderer_blacklist is left out of any pipeline that names it.
