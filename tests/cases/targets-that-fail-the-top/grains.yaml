bad-pcre: {matcher: pcre, target: "'('"}
bad-pcre-in-compound: {matcher: compound, target: "'* or E@('"}
bad-grain-pcre: {matcher: grain_pcre, target: "'id:('"}
bad-network: {matcher: ipcidr, target: junk}
no-such-matcher: {matcher: grains, target: "'id:*'"}
number-as-compound: {matcher: compound, target: 1}
number-as-glob: {matcher: glob, target: 1}
number-as-list: {matcher: list, target: 1}
number-as-pcre: {matcher: pcre, target: 1}
number-as-grain: {matcher: grain, target: 1}
nodegroup: {matcher: nodegroup, target: all}
nodegroup-absent: {matcher: nodegroup, target: absent}
nodegroup-of-numbers: {matcher: nodegroup, target: numbers}
pillar-exact: {matcher: pillar_exact, target: "'tier:gold'"}
pillar-exact-is-no-glob: {matcher: pillar_exact, target: "'tier:g*'"}
managing-minion: {matcher: managing_minion, target: managing-minion}
