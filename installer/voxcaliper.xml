<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-voxcaliper">
    <comment>Voxcaliper project</comment>
    <icon name="voxcaliper"/>
    <glob pattern="*.voxcal"/>
  </mime-type>
  <mime-type type="image/x-nifti">
    <comment>NIfTI image</comment>
    <glob pattern="*.nii"/>
    <glob pattern="*.nii.gz"/>
  </mime-type>
  <mime-type type="image/x-nrrd">
    <comment>NRRD image</comment>
    <glob pattern="*.nrrd"/>
    <glob pattern="*.nhdr"/>
  </mime-type>
  <mime-type type="image/x-metaimage">
    <comment>MetaImage</comment>
    <glob pattern="*.mha"/>
    <glob pattern="*.mhd"/>
  </mime-type>
</mime-info>
