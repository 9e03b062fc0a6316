import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.client.ClientRMProxy;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.util.ConverterUtils;

/** RENEWER FILE: writes the tokens that a workflow server hands to an action. */
public final class Tokens {
  public static void main(String[] arguments) throws Exception {
    YarnConfiguration conf = new YarnConfiguration();
    Credentials credentials = new Credentials();
    FileSystem.get(conf).addDelegationTokens(arguments[0], credentials);
    try (YarnClient yarn = YarnClient.createYarnClient()) {
      yarn.init(conf);
      yarn.start();
      Text service = ClientRMProxy.getRMDelegationTokenService(conf);
      Token<?> token = ConverterUtils.convertFromYarn(yarn.getRMDelegationToken(new Text(arguments[0])), service);
      credentials.addToken(service, token);
    }
    credentials.writeTokenStorageFile(new Path(arguments[1]), conf);
  }
}
