#!/bin/sh
# Starts the program of its own name. The bundled libraries would look for their data where they
# were built, so they are told where it is.
launcher=$(readlink -f -- "$0")
own=${launcher%/*/*}/lib/voxcaliper
export DCMICONVPATH="$own/dcmtk/"
export FONTCONFIG_FILE="${FONTCONFIG_FILE:-$own/fonts.conf}"
export FONTCONFIG_PATH="${FONTCONFIG_PATH:-/etc/fonts}"
export QT_QPA_PLATFORM=xcb # The only one that is bundled.
export XCURSOR_PATH="${XCURSOR_PATH:-~/.local/share/icons:~/.icons:/usr/share/icons}"
export XKB_CONFIG_ROOT="${XKB_CONFIG_ROOT:-/usr/share/X11/xkb}"
export XLOCALEDIR="${XLOCALEDIR:-/usr/share/X11/locale}"
exec "$own/${launcher##*/}" "$@"
