about: file_ignore_glob and file_ignore_regex hide files from the file server.
