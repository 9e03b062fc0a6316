package org.apache.hadoop.io;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;

/**
 * Takes the place of Hadoop's class in a sandbox with Kerberos.
 *
 * <p>The shuffle reads map output through that class, which under Kerberos will not load without
 * libhadoop.so, and Maven has no such library. This one checks a file's owner by its name instead of its
 * descriptor. That is enough where the daemons and all containers run as one user.
 */
public final class SecureIOUtils {
  private SecureIOUtils() {}

  public static RandomAccessFile openForRandomRead(File file, String mode, String owner, String group)
      throws IOException {
    return new RandomAccessFile(ownedBy(file, owner), mode);
  }

  public static FileInputStream openForRead(File file, String owner, String group) throws IOException {
    return new FileInputStream(ownedBy(file, owner));
  }

  public static FSDataInputStream openFSDataInputStream(File file, String owner, String group)
      throws IOException {
    return localFiles().open(new Path(ownedBy(file, owner).getAbsolutePath()));
  }

  public static FileOutputStream createForWrite(File file, int permissions) throws IOException {
    Files.createFile(file.toPath());
    localFiles().setPermission(new Path(file.getAbsolutePath()), new FsPermission((short) permissions));
    return new FileOutputStream(file);
  }

  private static FileSystem localFiles() throws IOException {
    return FileSystem.getLocal(new Configuration(false)).getRaw();
  }

  private static File ownedBy(File file, String owner) throws IOException {
    if (owner != null && file.exists() && !owner.equals(Files.getOwner(file.toPath()).getName())) {
      throw new IOException(file + " does not belong to " + owner);
    }
    return file;
  }
}
