bytes: {os: Debian}
stored_lists_are_copied: {os: Debian}
query_of_the_variable: {os: Debian}
query_of_a_copy: {os: Debian}
list_option: {os: Debian}
list_option_as_a_copy: {os: Debian}
