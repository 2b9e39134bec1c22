import java.io.FileInputStream;
import java.io.OutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;

/** Reads a zip from its start, never seeking, and prints each entry's length. Java checks each CRC. */
class Unzip {
  public static void main(String[] arguments) throws Exception {
    try (var zip = new ZipInputStream(new FileInputStream(arguments[0]))) {
      for (ZipEntry entry; (entry = zip.getNextEntry()) != null; ) {
        System.out.println(zip.transferTo(OutputStream.nullOutputStream()) + " " + entry.getName());
      }
    }
  }
}
