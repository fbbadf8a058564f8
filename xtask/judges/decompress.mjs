// decompress.mjs IN.glb OUT.glb: undoes EXT_meshopt_compression with glTF-Transform.
import { NodeIO } from "@gltf-transform/core";
import { EXTMeshoptCompression } from "@gltf-transform/extensions";
import { MeshoptDecoder } from "meshoptimizer";

await MeshoptDecoder.ready;
const io = new NodeIO().registerExtensions([EXTMeshoptCompression]).registerDependencies({ "meshopt.decoder": MeshoptDecoder });
const document = await io.read(process.argv[2]);
document.createExtension(EXTMeshoptCompression).dispose();
await io.write(process.argv[3], document);
