about: A managed file has grains of its own, apart from those that functions see; on 3006 every template has.
