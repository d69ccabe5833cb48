find_package(DCMTK REQUIRED CONFIG)

# The groups of DCMTK's dictionary that we read; files with implicit types cannot do without.
file(GLOB dictionary "${DCMTK_DIR}/../../../share/dcmtk*/dicom.dic")
file(STRINGS "${dictionary}" entries
    REGEX "^\\((000[028]|001[028]|002[08]|004[08]|0054|0062|0070|300[246CE]|5[26]00|7FE0|FFFE),")
list(JOIN entries "\n" entries)
file(CONFIGURE OUTPUT generated/dicom_dictionary.inc CONTENT "R\"dic(@entries@\n)dic\"" @ONLY)

add_batch(engine dicom io/dicom/*.cpp)
target_link_libraries(engine PRIVATE DCMTK::dcmdata DCMTK::dcmiod)
