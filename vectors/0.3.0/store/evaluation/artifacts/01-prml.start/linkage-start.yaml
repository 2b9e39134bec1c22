linkage_version: prml-linkage/0
manifest_hash: df66ae9dcb367e39a5a812883e60d7ebe196c5e22397db285664fda04ac36f5a
receipt: null
run:
  dataset_hash: c35b575392d4a1a8dc81aee6a8e70fd95836e6142a58fdd436f60b3547588aef
  environment: node 20.20.2 linux x64
  id: evaluation
  model_version: null
  started_at: '2027-01-02T14:25:47.150Z'
