# The grains that are assumed for a minion whose own are not known. The first system is the default.
# Only what follows from the system is here: a name, an address or a size stays unknown.
# The values are model-written from Salt's rules for these grains, not read off real hosts.

debian12:
  os: Debian
  os_family: Debian
  osfullname: Debian
  osrelease: '12'
  osrelease_info: [12]
  osmajorrelease: 12
  oscodename: bookworm
  osfinger: Debian-12
  osarch: amd64
  cpuarch: x86_64
  kernel: Linux
  init: systemd
  ps: ps -efHww
  shell: /bin/sh
  path: /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
  lsb_distrib_id: Debian
  lsb_distrib_release: '12'
  lsb_distrib_codename: bookworm

debian13:
  os: Debian
  os_family: Debian
  osfullname: Debian
  osrelease: '13'
  osrelease_info: [13]
  osmajorrelease: 13
  oscodename: trixie
  osfinger: Debian-13
  osarch: amd64
  cpuarch: x86_64
  kernel: Linux
  init: systemd
  ps: ps -efHww
  shell: /bin/sh
  path: /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin
  lsb_distrib_id: Debian
  lsb_distrib_release: '13'
  lsb_distrib_codename: trixie

ubuntu2204:
  os: Ubuntu
  os_family: Debian
  osfullname: Ubuntu
  osrelease: '22.04'
  osrelease_info: [22, 4]
  osmajorrelease: 22
  oscodename: jammy
  osfinger: Ubuntu-22.04
  osarch: amd64
  cpuarch: x86_64
  kernel: Linux
  init: systemd
  ps: ps -efHww
  shell: /bin/sh
  path: /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/snap/bin
  lsb_distrib_id: Ubuntu
  lsb_distrib_release: '22.04'
  lsb_distrib_codename: jammy

ubuntu2404:
  os: Ubuntu
  os_family: Debian
  osfullname: Ubuntu
  osrelease: '24.04'
  osrelease_info: [24, 4]
  osmajorrelease: 24
  oscodename: noble
  osfinger: Ubuntu-24.04
  osarch: amd64
  cpuarch: x86_64
  kernel: Linux
  init: systemd
  ps: ps -efHww
  shell: /bin/sh
  path: /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/snap/bin
  lsb_distrib_id: Ubuntu
  lsb_distrib_release: '24.04'
  lsb_distrib_codename: noble

rocky9:
  os: Rocky
  os_family: RedHat
  osfullname: Rocky Linux
  osrelease: '9.6'
  osrelease_info: [9, 6]
  osmajorrelease: 9
  oscodename: Blue Onyx
  osfinger: Rocky Linux-9
  osarch: x86_64
  cpuarch: x86_64
  kernel: Linux
  init: systemd
  ps: ps -efHww
  shell: /bin/sh
  path: /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin
  lsb_distrib_id: Rocky Linux
  lsb_distrib_release: '9.6'
  lsb_distrib_codename: Blue Onyx

alma9:
  os: AlmaLinux
  os_family: RedHat
  osfullname: AlmaLinux
  osrelease: '9.6'
  osrelease_info: [9, 6]
  osmajorrelease: 9
  oscodename: Sage Margay
  osfinger: AlmaLinux-9
  osarch: x86_64
  cpuarch: x86_64
  kernel: Linux
  init: systemd
  ps: ps -efHww
  shell: /bin/sh
  path: /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin
  lsb_distrib_id: AlmaLinux
  lsb_distrib_release: '9.6'
  lsb_distrib_codename: Sage Margay

fedora:
  os: Fedora
  os_family: RedHat
  osfullname: Fedora Linux
  osrelease: '42'
  osrelease_info: [42]
  osmajorrelease: 42
  oscodename: ''
  osfinger: Fedora Linux-42
  osarch: x86_64
  cpuarch: x86_64
  kernel: Linux
  init: systemd
  ps: ps -efHww
  shell: /bin/sh
  path: /usr/local/bin:/usr/bin
  lsb_distrib_id: Fedora Linux
  lsb_distrib_release: '42'

amazon2023:
  os: Amazon
  os_family: RedHat
  osfullname: Amazon Linux
  osrelease: '2023'
  osrelease_info: [2023]
  osmajorrelease: 2023
  oscodename: Amazon Linux 2023
  osfinger: Amazon Linux-2023
  osarch: x86_64
  cpuarch: x86_64
  kernel: Linux
  init: systemd
  ps: ps -efHww
  shell: /bin/sh
  path: /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin
  lsb_distrib_id: Amazon Linux
  lsb_distrib_release: '2023'
  lsb_distrib_codename: Amazon Linux 2023

suse15:
  os: SUSE
  os_family: Suse
  osfullname: Leap
  osrelease: '15.6'
  osrelease_info: [15, 6]
  osmajorrelease: 15
  oscodename: openSUSE Leap 15.6
  osfinger: Leap-15
  osarch: x86_64
  cpuarch: x86_64
  kernel: Linux
  init: systemd
  ps: ps -efHww
  shell: /bin/sh
  path: /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin
  lsb_distrib_id: openSUSE Leap
  lsb_distrib_release: '15.6'
  lsb_distrib_codename: openSUSE Leap 15.6

arch:
  os: Arch
  os_family: Arch
  osfullname: Arch Linux
  osrelease: rolling
  oscodename: n/a
  osfinger: Arch Linux-rolling
  osarch: x86_64
  cpuarch: x86_64
  kernel: Linux
  init: systemd
  ps: ps -efHww
  shell: /bin/sh
  path: /usr/local/sbin:/usr/local/bin:/usr/bin
  lsb_distrib_id: Arch
  lsb_distrib_release: rolling
  lsb_distrib_codename: n/a
  osrelease_info: [rolling]

alpine:
  os: Alpine
  os_family: Alpine
  osfullname: Alpine Linux
  osrelease: 3.22.0
  osrelease_info: [3, 22, 0]
  osmajorrelease: 3
  oscodename: Alpine Linux v3.22
  osfinger: Alpine Linux-3
  osarch: x86_64
  cpuarch: x86_64
  kernel: Linux
  ps: ps -efHww
  shell: /bin/sh
  path: /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
  lsb_distrib_id: Alpine Linux
  lsb_distrib_release: 3.22.0
  lsb_distrib_codename: Alpine Linux v3.22

freebsd14:
  os: FreeBSD
  os_family: FreeBSD
  osfullname: FreeBSD 14.3
  osrelease: '14.3'
  osrelease_info: [14, 3]
  osmajorrelease: 14
  osfinger: FreeBSD-14
  osarch: amd64
  cpuarch: amd64
  kernel: FreeBSD
  ps: ps auxwww
  shell: /bin/sh
  path: /sbin:/bin:/usr/sbin:/usr/bin:/usr/local/sbin:/usr/local/bin

windows2022:
  os: Windows
  os_family: Windows
  osfullname: Microsoft Windows Server 2022 Standard
  osrelease: 2022Server
  osrelease_info: [2022]
  osversion: 10.0.20348
  osfinger: Windows-2022Server
  osmanufacturer: Microsoft Corporation
  cpuarch: AMD64
  kernel: Windows
  kernelrelease: 10.0.20348
  init: Windows
  ps: tasklist.exe
  shell: C:\Windows\system32\cmd.exe
  path: C:\Windows\system32;C:\Windows

macos:
  os: MacOS
  os_family: MacOS
  osfullname: macOS 15.5
  osrelease: '15.5'
  osrelease_info: [15, 5]
  osmajorrelease: 15
  osfinger: macOS 15.5-15
  osarch: arm64
  cpuarch: arm64
  kernel: Darwin
  init: launchd
  ps: ps auxwww
  shell: /bin/sh
  path: /usr/bin:/bin:/usr/sbin:/sbin
