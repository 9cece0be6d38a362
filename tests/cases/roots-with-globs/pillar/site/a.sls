a: site
